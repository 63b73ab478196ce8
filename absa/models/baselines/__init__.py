"""The baselines of the BeeAE and MFE-CRF papers, reimplemented under the same protocol."""
