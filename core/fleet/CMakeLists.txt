sandpiper_layer(fleet SEES base model permissions policy backends store workspace LINKS nlohmann_json::nlohmann_json)
