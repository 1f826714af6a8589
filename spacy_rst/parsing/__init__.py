"""What the component needs beside its model: offsets, labels, confidence and saved files."""
