sandpiper_layer(policy SEES base model LINKS nlohmann_json::nlohmann_json)
