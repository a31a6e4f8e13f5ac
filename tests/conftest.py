import gc

# By default Python searches for reference cycles so often that thousands of collected tests slow each other down.
gc.set_threshold(100_000)
