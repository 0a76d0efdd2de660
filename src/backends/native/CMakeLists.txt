skerry_layer(native USES core ops)
