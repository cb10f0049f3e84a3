def name_of(*a):
    return None
