"""Reading and writing the amplitude-serialization format, which covers three bodies."""
