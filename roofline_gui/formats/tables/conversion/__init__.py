"""From a table whose columns are settled to a document, with its formulas and other sheets."""
