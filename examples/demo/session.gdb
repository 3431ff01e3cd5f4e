# What the demo types. `narrowfp-gdb -x session.gdb ./quantise` replays it and leaves you a prompt.

# Stop in lane 21 of workgroup 2, once it has packed its two values.
narrowfp break quantise.hip:20 --group 2 --thread 21
run
print $_dispatch_pos
print $_lane
print pair
print packed
print scale
print $_mx_get_scaled_float(packed, scale)

# Let the kernel finish, then look at its result and save it.
tbreak quantise.hip:40
continue
narrowfp view codes --shape 3,columns --scales scales
narrowfp dump kernel.safetensors codes --shape rows,columns --scales scales
narrowfp dump input.safetensors input --shape rows,columns
