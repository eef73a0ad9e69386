sandpiper_layer(fleet SEES base model git permissions policy backends store workspace
                LINKS nlohmann_json::nlohmann_json)
