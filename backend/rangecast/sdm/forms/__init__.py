"""The forms that several learners are stored in once fitted, and their kernels."""
