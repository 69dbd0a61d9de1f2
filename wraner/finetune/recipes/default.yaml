# The shipped adapter. Only sets that allow commercial use; see the model card.
base: HuggingFaceTB/SmolLM2-360M-Instruct
steps: 400
learning_rate: 7.0e-4
frozen_layers: 0.25
compile: true
sets:
  few-nerd-a: {weight: 26, dense: true}
  few-nerd-b: {weight: 12, dense: true}
  multiconer2: {weight: 11, dense: true}
  wikigold: {weight: 6, dense: true}
  wnut17: {weight: 3, dense: true}
  broad-twitter: {weight: 2, dense: true}
  craft: {weight: 4, dense: true}
  wet-lab: {weight: 4}
  tasteset: {weight: 2}
  multileg: {weight: 2, dense: true}
  presidio-pii: {weight: 4}
  hwu64-slurp: {weight: 9}
  sgd-alarm: {weight: 0.7}
  sgd-banks: {weight: 0.7}
  sgd-buses: {weight: 0.7}
  sgd-calendar: {weight: 0.7}
  sgd-events: {weight: 0.7}
  sgd-flights: {weight: 0.7}
  sgd-homes: {weight: 0.7}
  sgd-hotels: {weight: 0.7}
  sgd-media: {weight: 0.7}
  sgd-messaging: {weight: 0.7}
  sgd-movies: {weight: 0.7}
  sgd-music: {weight: 0.7}
  sgd-payment: {weight: 0.7}
  sgd-rental-cars: {weight: 0.7}
  sgd-restaurants: {weight: 0.7}
  sgd-ride-sharing: {weight: 0.7}
  sgd-services: {weight: 0.7}
  sgd-trains: {weight: 0.7}
  sgd-travel: {weight: 0.7}
  sgd-weather: {weight: 0.7}
