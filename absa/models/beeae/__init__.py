"""BeeAE: Shi, Li, Bai and Ito, The Journal of Supercomputing 78, 2022."""
