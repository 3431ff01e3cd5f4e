narrowfp_add_folders()
