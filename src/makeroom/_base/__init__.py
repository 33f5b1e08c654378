"""What everything else stands on: errors, JSON, and the driver for sync and async steps."""
