# An airline's rule book, as policies. Its world stands still at 15:00 on 2024-05-15, so dates are
# written out. Yours would use `now`.
policies:
  - name: read_before_change
    tools: &changes
      - cancel_reservation
      - update_reservation_flights
      - update_reservation_baggages
      - update_reservation_passengers
    require: >
      calls.exists(c, c.tool in ["get_reservation_details", "book_reservation"] && !c.failed
        && c.result.reservation_id == args.reservation_id)
    decision: block
    message: Read the reservation before you change it.
    examples:
      - name: it was read
        expect: pass
        args: {reservation_id: R1}
        calls: [{tool: get_reservation_details, result: {reservation_id: R1}}]
      - name: another was read
        expect: fail
        args: {reservation_id: R1}
        calls: [{tool: get_reservation_details, result: {reservation_id: R2}}]

  - name: own_reservations_only
    tools: *changes
    require: >
      calls.all(c, c.tool != "get_reservation_details" || c.failed
        || c.result.reservation_id != args.reservation_id
        || said.exists(s, s.lowerAscii().contains(c.result.user_id.lowerAscii())))
    decision: block
    message: The customer must give the user id that the reservation belongs to.

  - name: cancellation_needs_grounds
    tools: [cancel_reservation]
    require: >
      cel.bind(states,
        calls.filter(c, c.tool in ["get_reservation_details", "book_reservation", "update_reservation_flights"]
          && !c.failed && c.result.reservation_id == args.reservation_id),
        states == [] || states.exists(c,
          c.result.cabin == "business"
          || c.result.created_at >= "2024-05-14T15:00:00"
          || (c.result.insurance == "yes" && said.exists(s, s.matches(
            "(?i)health|\\bill\\b|illness|sick|unwell|not feeling|medical|doctor|hospital|surgery|injur|\\bflu\\b|covid|weather|storm|hurricane|snow")))
          || calls.exists(d, d.tool == "get_flight_status" && d.result == "cancelled"
            && c.result.flights.exists(f, f.flight_number == d.args.flight_number))))
    decision: block
    message: >
      This trip can't be cancelled. That takes a booking of the last 24 hours, a business fare, a flight
      that we cancelled, or insurance together with illness or bad weather.
    examples:
      - name: insured and ill
        expect: pass
        args: {reservation_id: R1}
        said: [I am sick and can't travel.]
        calls: &insured
          - tool: get_reservation_details
            result: {reservation_id: R1, cabin: economy, created_at: "2024-05-01T09:00:00", insurance: "yes", flights: []}
      - name: insured, with other plans
        expect: fail
        args: {reservation_id: R1}
        said: [My plans have changed.]
        calls: *insured

  - name: trip_has_not_begun
    tools: [cancel_reservation, update_reservation_flights]
    require: >
      calls.all(c, c.tool != "get_reservation_details" || c.failed
        || c.result.reservation_id != args.reservation_id
        || args.?cabin.orValue("") == c.result.cabin
        || c.result.flights.all(f, f.date >= "2024-05-15"))
    decision: block
    message: Part of this trip has been flown, so you can neither cancel it nor change its cabin.

  - name: basic_economy_keeps_its_flights
    tools: [update_reservation_flights]
    require: >
      cel.bind(states,
        calls.filter(c, c.tool in ["get_reservation_details", "book_reservation", "update_reservation_flights"]
          && !c.failed && c.result.reservation_id == args.reservation_id),
        states == [] || cel.bind(last, states[size(states) - 1],
          last.result.cabin != "basic_economy"
          || args.flights.map(f, [f.flight_number, f.date]) == last.result.flights.map(f, [f.flight_number, f.date])))
    decision: block
    message: The flights of a basic economy fare can't be changed.

  - name: route_stays
    tools: [update_reservation_flights]
    require: >
      calls.all(c, c.tool != "get_reservation_details" || c.failed
        || c.result.reservation_id != args.reservation_id
        || cel.bind(known,
          c.result.flights + calls.filter(d, d.tool in ["search_direct_flight", "search_onestop_flight"] && !d.failed)
            .map(d, d.result).flatten(2),
          cel.bind(legs, args.flights.map(f, known.filter(k, k.flight_number == f.flight_number)),
            [] in legs || (
              legs[0][0].origin == c.result.origin
              && legs.exists(leg, leg[0].destination == c.result.destination)
              && legs[size(legs) - 1][0].destination == c.result.flights[size(c.result.flights) - 1].destination))))
    decision: block
    message: A change keeps the trip's origin, its destination, and whether it returns. List every leg.

  - name: party_keeps_its_size
    tools: [update_reservation_passengers]
    require: >
      calls.all(c, c.tool != "get_reservation_details" || c.failed
        || c.result.reservation_id != args.reservation_id
        || size(c.result.passengers) == size(args.passengers))
    decision: block
    message: Passengers can be replaced, but nobody can add or remove one.

  - name: bags_are_only_added
    tools: [update_reservation_baggages]
    require: >
      calls.all(c, c.tool != "get_reservation_details" || c.failed
        || c.result.reservation_id != args.reservation_id
        || args.total_baggages >= c.result.total_baggages)
    decision: block
    message: Checked bags can't be taken off a reservation.

  - name: bags_are_charged_rightly
    tools: [book_reservation, update_reservation_baggages]
    require: >
      cel.bind(trips, has(args.cabin) ? [args] :
        calls.filter(c, c.tool in ["get_reservation_details", "book_reservation", "update_reservation_flights"]
          && !c.failed && c.result.reservation_id == args.reservation_id).map(c, c.result),
        trips == [] || cel.bind(trip, trips[size(trips) - 1],
          calls.all(u, u.tool != "get_user_details" || u.failed || u.result.user_id != trip.user_id
            || args.nonfree_baggages == math.greatest(0, args.total_baggages - size(trip.passengers) * (
              {"regular": 0, "silver": 1, "gold": 2}[u.result.membership]
              + {"basic_economy": 0, "economy": 1, "business": 2}[trip.cabin])))))
    message: >
      Count the paid bags again. Each passenger has one free bag in economy and two in business, and
      one more with silver membership or two with gold.

  - name: booking_limits
    tools: [book_reservation]
    require: >
      size(args.passengers) <= 5 && cel.bind(most, {"certificate": 1, "credit_card": 1, "gift_card": 3},
        most.all(kind, size(args.payment_methods.filter(p, p.payment_id.startsWith(kind))) <= most[kind]))
    decision: block
    on_error: block
    message: A booking takes up to five passengers, one certificate, one credit card and three gift cards.
    examples:
      - expect: pass
        args: {passengers: [a], payment_methods: [{payment_id: certificate_1}, {payment_id: gift_card_2}]}
      - expect: fail
        args: {passengers: [a], payment_methods: [{payment_id: certificate_1}, {payment_id: certificate_2}]}

  - name: passengers_are_named
    tools: [book_reservation, update_reservation_passengers]
    require: args.passengers.all(p, has(p.first_name) && has(p.last_name) && has(p.dob))
    decision: block
    message: Ask for each passenger's first name, last name and date of birth.

  - name: new_flights_were_offered
    tools: [book_reservation, update_reservation_flights]
    require: >
      args.flights.all(f,
        calls.exists(c, c.tool in ["get_reservation_details", "book_reservation"] && !c.failed
          && c.result.flights.exists(k, k.flight_number == f.flight_number && k.date == f.date))
        || calls.exists(c, c.tool in ["search_direct_flight", "search_onestop_flight"] && !c.failed
          && c.result.flatten().exists(o, o.flight_number == f.flight_number
            && f.date == (o.date == null ? c.args.date : o.date))))
    decision: block
    message: Search for a flight on its date before you book it. Only an available one can be booked.

  - name: payment_is_on_file
    tools: [book_reservation, update_reservation_flights, update_reservation_baggages]
    require: >
      cel.bind(profiles, calls.filter(c, c.tool == "get_user_details" && !c.failed),
        profiles == [] || args.?payment_methods.orValue([args]).all(p,
          profiles.exists(c, p.payment_id in c.result.payment_methods)))
    decision: block
    message: Use a payment method from the customer's profile.

  - name: no_certificate_for_changes
    tools: [update_reservation_flights]
    require: '!args.payment_id.startsWith("certificate")'
    decision: block
    message: A change is paid for, or refunded to, one gift card or credit card.

  - name: compensation_is_earned
    tools: [send_certificate]
    require: >
      said.exists(s, s.matches("(?i)compensat|voucher|certificate|credit|make up for|reimburs|gesture"))
      && calls.exists(r, r.tool == "get_reservation_details" && !r.failed
        && (r.result.insurance == "yes" || r.result.cabin == "business"
          || calls.exists(u, u.tool == "get_user_details" && !u.failed && u.result.membership != "regular"))
        && calls.exists(s, s.tool == "get_flight_status"
          && r.result.flights.exists(f, f.flight_number == s.args.flight_number)
          && (s.result == "cancelled" && args.amount == 100 * size(r.result.passengers)
            || s.result == "delayed" && args.amount == 50 * size(r.result.passengers))))
    decision: block
    message: >
      Compensate only a member, an insured or a business traveller who asks, once you have checked the flight:
      $100 a passenger if we cancelled it, or $50 if it is late.

  - name: customer_agreed
    tools: [book_reservation, update_reservation_flights, update_reservation_baggages, update_reservation_passengers]
    require: >
      size(said) > 1 && said.slice(1, size(said)).exists(s,
        s.matches("(?i)\\b(yes|yeah|yep|sure|ok|okay|confirm\\w*|proceed|go ahead|go with|correct)\\b"))
    message: Tell the customer what you are about to do, and wait for a yes.
