"""MFE-CRF: Xiang, He and Zheng, Information 9(8):198, 2018."""
