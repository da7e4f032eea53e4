"""What is measured between two laws."""
