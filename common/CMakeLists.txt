foreach(folder base cli image formats sky frames model registry wire)
  add_subdirectory(${folder})
endforeach()
