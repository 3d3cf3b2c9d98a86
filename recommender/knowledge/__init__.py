"""The built-in catalogue: model-labelled data files, their parser and their checks. No Django."""
