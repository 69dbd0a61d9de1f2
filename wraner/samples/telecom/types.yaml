plan: The name of a mobile or broadband plan.
device: A phone, tablet or router model.
phone number: A telephone number.
data volume: An amount of mobile data, such as 5 GB.
charge: A sum of money that is billed or refunded.
country: A country.
date: A day, date or month.
