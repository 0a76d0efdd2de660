"""The `skerry` command of the wheel. It is apart from the module, which takes longer to load than the program."""
