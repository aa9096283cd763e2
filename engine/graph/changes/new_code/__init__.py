"""What is wrong with the code that a diff wrote: names that lead nowhere, and calls that do not fit."""
