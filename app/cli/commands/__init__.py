"""One module per command, named after it and holding a click command called `command`.

A trailing underscore is dropped from the name. Only the module that is asked for is imported.
"""
