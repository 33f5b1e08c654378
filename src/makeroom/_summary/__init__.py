"""What stands in for the dropped part of a conversation, and how it is made."""
