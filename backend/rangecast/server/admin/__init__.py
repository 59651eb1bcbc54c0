"""What an administrator watches."""
