"""The costly maps, which are asked for once a run has finished."""
