target_link_libraries(meshbake_baker PRIVATE assimp::assimp)
