"""Who in a mailbox is worth a look."""
