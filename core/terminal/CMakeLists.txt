sandpiper_layer(terminal LINKS PkgConfig::utf8proc)
