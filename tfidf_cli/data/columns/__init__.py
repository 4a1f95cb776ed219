"""Finding the columns that hold the text and the labels."""
