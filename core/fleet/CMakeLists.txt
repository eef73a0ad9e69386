sandpiper_layer(fleet SEES base model policy backends store)
