"""One module for each family of models. publishers.py says how to add one."""
