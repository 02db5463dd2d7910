"""Which examples should go in my few-shot prompt, and is the difference real?"""
