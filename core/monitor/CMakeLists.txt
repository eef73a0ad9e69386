sandpiper_layer(monitor SEES base model store keeper gate LINKS nlohmann_json::nlohmann_json)
