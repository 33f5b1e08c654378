"""What makeroom tells its user: events, logs, spans and HTML."""
