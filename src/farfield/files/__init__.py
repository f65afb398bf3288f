"""Reading and writing files safely: the table reader, atomic writes and the input error."""
