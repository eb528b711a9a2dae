foreach(folder base cli image formats sky frames page model registry wire)
  add_subdirectory(${folder})
endforeach()
