"""The verbs. Each has a module, imported when it is called."""
