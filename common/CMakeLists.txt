foreach(folder base cli image formats sky frames table page model registry kinds wire)
  add_subdirectory(${folder})
endforeach()
