"""Reading an exported workbook again, with whatever was changed in it."""
