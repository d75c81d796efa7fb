"""Find the uncommitted work that a turn discarded, and keep it for `restore`.

`work` lists what is at risk, `lines` says which of its lines a file lacks, `surviving_copies` looks
for those elsewhere, `discarded` decides, and `saved` keeps the copies.
"""
