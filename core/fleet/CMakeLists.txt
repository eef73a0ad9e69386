sandpiper_layer(fleet SEES base model policy backends store workspace LINKS nlohmann_json::nlohmann_json)
