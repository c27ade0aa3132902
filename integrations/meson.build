# Plug-ins for inference servers, each optional, and each on the public headers alone.
