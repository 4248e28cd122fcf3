"""Getting onto a board and staying well there: what `setup`, `doctor` and the package use."""
