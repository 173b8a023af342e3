"""Read mail: single messages, mbox files, Outlook files, and raw mail in a cell."""
