skerry_layer(ops USES core)
