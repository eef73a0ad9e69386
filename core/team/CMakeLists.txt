sandpiper_layer(team SEES base model transport policy store gate monitor LINKS nlohmann_json::nlohmann_json OpenSSL::Crypto)
