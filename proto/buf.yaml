version: v2
lint:
  use: [STANDARD]
  # The service is named for what it is: Scorer.
  except: [SERVICE_SUFFIX]
  # gRPC's health protocol fixes these names.
  ignore: [grpc]
