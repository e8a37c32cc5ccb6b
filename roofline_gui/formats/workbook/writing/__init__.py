"""Writing a document as a workbook."""
