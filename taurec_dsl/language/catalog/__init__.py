"""Reading a catalog's file, and inferring its columns' names and types."""
