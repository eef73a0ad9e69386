sandpiper_layer(backend_common SEES base model files git transport LINKS PkgConfig::re2)
