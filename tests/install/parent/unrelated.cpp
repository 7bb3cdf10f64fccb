// Only the command that would compile this is looked at.
