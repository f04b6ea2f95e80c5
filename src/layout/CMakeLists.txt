farside_room(layout farside_base)
# A fused multiply-add would make a complex product depend on the machine.
target_compile_options(farside_layout PRIVATE -ffp-contract=off)
